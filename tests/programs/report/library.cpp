// Allocates only through the standard library, from functions of several kinds.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace
{
struct Page {
    long number;
};

std::vector<Page> bind_pages()
{
    std::vector<Page> pages;
    for (long i = 0; i < 1000; i++)
        pages.push_back({ i }); // line: bind_pages
    return pages;
}
} // namespace

namespace library
{
template <typename Key> struct Catalogue {
    std::map<Key, std::string> titles;

    void add(Key key)
    {
        titles[key] = std::string(100, 'x'); // line: add
    }
};
} // namespace library

int main(int argc, char **)
{
    library::Catalogue<int> catalogue;
    std::vector<std::unique_ptr<char[]>> covers(50);

    for (int i = 0; i < 100 * argc; i++)
        catalogue.add(i);
    const std::function<void()> wrap = [&covers] {
        std::for_each(covers.begin(), covers.end(), [](std::unique_ptr<char[]> &cover) {
            cover = std::make_unique<char[]>(777); // line: cover
        });
    };
    wrap();
    return bind_pages().size() == 1000 && catalogue.titles.size() == 100 ? 0 : 1;
}
