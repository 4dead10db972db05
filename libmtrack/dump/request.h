/*
 * How `mtrack dump` asks for a dump and hears of it.
 *
 * The asker binds a datagram socket to the abstract name MT_REQUEST_SOCKET followed by a random
 * 32-bit token in decimal, and queues MT_REQUEST_SIGNAL with the value MT_REQUEST_MAGIC << 32 |
 * token. The process answers with one datagram: the dump's absolute path, or a reason, which never
 * starts with a slash. Neither ends in a NUL. The signal with any other value is the program's.
 */
#ifndef MT_DUMP_REQUEST_H
#define MT_DUMP_REQUEST_H

#define MT_REQUEST_SOCKET "mtrack-dump-"

enum {
    MT_REQUEST_SIGNAL = 60, /* SIGRTMAX - 4, clear of those that Java and Valgrind take */
    MT_REQUEST_MAGIC = 0x6d74726b,
};

#endif
