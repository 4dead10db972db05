/* Inside dlopen and dlclose, waits for a thread that makes the first calls of operator new. */
#include "tests/programs/hosts/host.h"

SITE static void *under_dlopen(void *)
{
    return must_exist(new char[4321]);
}

__attribute__((constructor, destructor)) static void wait_for_thread()
{
    delete[] static_cast<char *>(join_thread(start_thread(under_dlopen, nullptr)));
}
