#include "tools/report/debuginfo.h"

#include "tools/common/strings.h"
#include "tools/report/locate.h"
#include "tools/report/ranges.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum {
    NESTING_LIMIT = 512,
    REFERENCE_LIMIT = 16,
};

/* A function, an inlined call, a namespace or a type. */
struct scope {
    Dwarf_Die die;
    uint32_t parent; /* an index plus one */
};

struct unit {
    MT_LIST(struct scope) scopes; /* in the file's order */
    struct mt_ranges code;        /* items are indexes of scopes */
    bool is_c;
};

struct mt_dwarf {
    MT_LIST(Dwarf_Die) roots;
    struct mt_ranges code; /* items are indexes of roots */
    MT_LIST(struct unit *) units;
    struct mt_index unit_index;
    MT_LIST(const char *) names; /* of declarations */
    struct mt_index name_index;
};

/* Returns whether the entry has code. What the linker discarded is left at address 0 or 1. */
static bool add_ranges(struct mt_ranges *ranges, Dwarf_Die *die, uint64_t item)
{
    const size_t before = ranges->list.count;
    Dwarf_Addr base;
    Dwarf_Addr low;
    Dwarf_Addr high;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        if (low > 1)
            mt_ranges_add(ranges, low, high, item);
    return ranges->list.count > before;
}

static bool is_type_or_namespace(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type || tag == DW_TAG_module;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static void index_children(struct unit *unit, Dwarf_Die *outer, uint32_t parent, bool has_code,
                           uint32_t depth)
{
    Dwarf_Die die;

    if (depth == NESTING_LIMIT || dwarf_child(outer, &die) != 0)
        return;
    do {
        const int tag = dwarf_tag(&die);
        const bool is_function =
            tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && has_code);

        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            index_children(unit, &die, parent, has_code, depth + 1);
        } else if (is_function || (!unit->is_c && is_type_or_namespace(tag))) {
            const uint32_t number = (uint32_t)unit->scopes.count;

            MT_APPEND(unit->scopes, (struct scope){ die, parent });
            index_children(unit, &die, number + 1,
                           is_function && add_ranges(&unit->code, &die, number), depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

static bool is_c(Dwarf_Die *die)
{
    Dwarf_Die root;
    const int language = dwarf_diecu(die, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;

    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

static const struct unit *unit_of(struct mt_dwarf *dwarf, Dwarf_Die *die)
{
    const uint32_t number = MT_NUMBER(&dwarf->unit_index, (uintptr_t)die->cu);
    Dwarf_Die root;

    if (number == dwarf->units.count) {
        struct unit *unit = mt_zeroed(1, sizeof *unit);

        MT_APPEND(dwarf->units, unit);
        unit->is_c = is_c(die);
        if (dwarf_diecu(die, &root, NULL, NULL))
            index_children(unit, &root, 0, false, 0);
        mt_ranges_seal(&unit->code);
    }
    return dwarf->units.at[number];
}

/* The entry that stands in the function's namespace or class. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;

    for (uint32_t i = 0; i < REFERENCE_LIMIT; i++)
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link), &die) &&
            !dwarf_formref_die(dwarf_attr(&die, DW_AT_specification, &link), &die))
            break;
    return die;
}

static bool is_mangled(const char *symbol)
{
    return symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

static const char *mangled_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

    if (!name)
        name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
    return is_mangled(name) ? name : NULL;
}

static int by_place(const void *die, const void *scope)
{
    return mt_order((uintptr_t)((const Dwarf_Die *)die)->addr,
                    (uintptr_t)((const struct scope *)scope)->die.addr);
}

static const char *own_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    const int tag = dwarf_tag(die);

    if (name)
        return is_type_or_namespace(tag) ? mt_string(name) : mt_demangled(name);
    if (tag == DW_TAG_namespace)
        return mt_string("(anonymous namespace)");
    return is_type_or_namespace(tag) ? mt_string("{lambda}") : NULL;
}

/* Compilers give no mangled name to what is local to a unit, such as std::vector<Local>. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by NESTING_LIMIT */
static const char *name_of(struct mt_dwarf *dwarf, Dwarf_Die *die, uint32_t depth)
{
    Dwarf_Die declaration = declaration_of(*die);
    const uint32_t number = MT_NUMBER(&dwarf->name_index, (uintptr_t)declaration.addr);

    if (number < dwarf->names.count)
        return dwarf->names.at[number];
    MT_APPEND(dwarf->names, NULL);

    const char *mangled = is_type_or_namespace(dwarf_tag(die)) ? NULL : mangled_name(die);
    const char *name = mangled ? mt_demangled(mangled) : own_name(die);
    if (name && !mangled && depth < NESTING_LIMIT && !is_c(&declaration)) {
        const struct unit *unit = unit_of(dwarf, &declaration);
        const struct scope *scope = unit->scopes.count
                                        ? bsearch(&declaration, unit->scopes.at, unit->scopes.count,
                                                  sizeof *scope, by_place)
                                        : NULL;
        const char *outer = scope && scope->parent
                                ? name_of(dwarf, &unit->scopes.at[scope->parent - 1].die, depth + 1)
                                : NULL;

        if (outer)
            name = mt_format("%s::%s", outer, name);
    }
    dwarf->names.at[number] = name;
    return name;
}

static uint64_t number_attribute(Dwarf_Die *die, uint32_t name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static const char *whole_path(Dwarf_Die *root, const char *file)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr_integrate(root, DW_AT_comp_dir, &attribute));

    if (file && *file != '/' && folder && *folder == '/')
        return mt_format("%s/%s", folder, file + (strncmp(file, "./", 2) == 0 ? 2 : 0));
    return mt_string(file);
}

static struct mt_symbol place_of_address(Dwarf_Die *root, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(root, address);
    int line = 0;

    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct mt_symbol){ 0 };
    return (struct mt_symbol){ .file = whole_path(root, dwarf_linesrc(row, NULL, NULL)),
                               .line = (uint32_t)line };
}

static struct mt_symbol place_of_call(Dwarf_Die *root, Dwarf_Die *inlined)
{
    Dwarf_Files *files;

    if (!dwarf_hasattr(inlined, DW_AT_call_file) || dwarf_getsrcfiles(root, &files, NULL) != 0)
        return (struct mt_symbol){ 0 };
    const char *file = dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
    return (struct mt_symbol){ .file = whole_path(root, file),
                               .line = (uint32_t)number_attribute(inlined, DW_AT_call_line) };
}

/* With -gsplit-dwarf the unit in the binary has the lines, and one in a .dwo file the scopes. */
static Dwarf_Die root_of_scopes(Dwarf_Die *root)
{
    Dwarf_Die split;
    uint8_t type;

    if (dwarf_cu_info(root->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        return split;
    return *root;
}

void mt_dwarf_describe(struct mt_dwarf *dwarf, uint64_t address, const char *symbol,
                       struct mt_symbols *symbols)
{
    const struct mt_range *range = mt_ranges_find(&dwarf->code, address);
    struct mt_symbol next = { 0 };

    if (range) {
        Dwarf_Die *root = &dwarf->roots.at[range->item];
        Dwarf_Die scopes = root_of_scopes(root);
        const struct unit *unit = unit_of(dwarf, &scopes);

        next = place_of_address(root, address);
        range = mt_ranges_find(&unit->code, address);
        for (uint64_t at = range ? range->item + 1 : 0; at; at = unit->scopes.at[at - 1].parent) {
            Dwarf_Die *die = &unit->scopes.at[at - 1].die;

            if (dwarf_tag(die) != DW_TAG_inlined_subroutine) {
                if (!is_mangled(symbol) || mangled_name(die))
                    next.function = name_of(dwarf, die, 0);
                break;
            }
            next.function = name_of(dwarf, die, 0);
            if (next.function)
                MT_APPEND(symbols->list, next);
            next = place_of_call(root, die);
        }
    }
    if (!next.function && symbol)
        next.function = mt_demangled(symbol);
    MT_APPEND(symbols->list, next);
}

/* libdw inflates every section that it knows, and these are large and of no use here. */
static Dwarf *begin_without_variables(Elf *elf)
{
    static const char *const UNUSED[] = { ".debug_loc", ".debug_mac", ".debug_frame", ".debug_pub",
                                          ".debug_aranges" };
    GElf_Shdr header;
    const char *name;

    for (Elf_Scn *section = NULL; (section = mt_next_section(elf, section, &header, &name));) {
        header.sh_type = SHT_NOBITS;
        for (size_t i = 0; i < MT_COUNT(UNUSED); i++)
            if (strncmp(name, UNUSED[i], strlen(UNUSED[i])) == 0)
                gelf_update_shdr(section, &header);
    }
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

struct mt_dwarf *mt_dwarf_open(Elf *elf, const struct mt_search *search)
{
    Dwarf *file = mt_has_dwarf(elf) ? begin_without_variables(elf) : NULL;
    Dwarf_Die root;

    if (!file)
        return NULL;
    Dwarf *shared = begin_without_variables(mt_locate_shared_debug(file, search));
    if (shared)
        dwarf_setalt(file, shared);

    struct mt_dwarf *dwarf = mt_zeroed(1, sizeof *dwarf);
    for (Dwarf_CU *unit = NULL; dwarf_get_units(file, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (root.addr && add_ranges(&dwarf->code, &root, dwarf->roots.count))
            MT_APPEND(dwarf->roots, root);
    mt_ranges_seal(&dwarf->code);
    return dwarf;
}
