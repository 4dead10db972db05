/*
 * Finds the files that describe a module. A file counts only if it is proved to be the build that
 * ran: by build id or, without one, by size and time, and by the debug link's checksum.
 */
#ifndef MT_REPORT_LOCATE_H
#define MT_REPORT_LOCATE_H

#include "tools/report/code.h"

#include <elfutils/libdw.h>
#include <gelf.h>

struct mt_files {
    Elf *binary;  /* NULL if it was not found */
    Elf *debug;   /* a separate debug file; NULL if none is needed or found */
    bool changed; /* another build is in the binary's place */
};

struct mt_files mt_locate_module(const struct mt_module *module, const struct mt_search *search);

/* The file into which dwz moved what `dwarf` shares with others, or NULL. */
Elf *mt_locate_shared_debug(Dwarf *dwarf, const struct mt_search *search);

/* The next section with contents after `section`, which starts as NULL. Gives its header too. */
Elf_Scn *mt_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header, const char **name);

bool mt_has_dwarf(Elf *elf);

#endif
