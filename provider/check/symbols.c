// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turning a stack's addresses into functions, files and lines. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include "check.h"

static const Dwfl_Callbacks callbacks = {
	.find_elf = dwfl_linux_proc_find_elf,
	.find_debuginfo = dwfl_standard_find_debuginfo,
};

static Dwfl *session;

/* Libraries come and go. The strings of earlier places end here. */
void symbols_refresh(void)
{
	if (!session)
		session = check_need(dwfl_begin(&callbacks));
	dwfl_report_begin(session);
	dwfl_linux_proc_report(session, getpid());
	dwfl_report_end(session, NULL, NULL);
}

static void add(struct places *places, struct place place)
{
	if (places->count < MAX_PLACES)
		places->list[places->count++] = place;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return value;
}

/* Moves @place to the line that called the @inlined function. */
static void go_to_caller(Dwarf_Die *unit, Dwarf_Die *inlined, struct place *place)
{
	Dwarf_Files *files = NULL;

	dwarf_getsrcfiles(unit, &files, NULL);
	place->file = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
	place->line = number_of(inlined, DW_AT_call_line);
}

/* Clang writes no table of addresses, and libdw before 0.191 then finds no unit. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

/* The verbs of the data path are inline functions, so the line of the call is a level up. */
static void add_inlined(struct places *places, Dwarf_Die *unit, Dwarf_Addr address,
			struct place *place)
{
	Dwarf_Die *innermost = NULL, *scopes = NULL;
	int count = 0;

	if (dwarf_getscopes(unit, address, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);
	for (int i = 0; i < count; i++) {
		int tag = dwarf_tag(&scopes[i]);

		if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
			continue;
		place->function = dwarf_diename(&scopes[i]) ?: place->function;
		if (tag == DW_TAG_subprogram)
			break;
		add(places, *place);
		go_to_caller(unit, &scopes[i], place);
	}
	free(innermost);
	free(scopes);
}

static void add_frame(struct places *places, Dwfl_Module *module, Dwarf_Addr address,
		      struct place place)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = find_unit(module, address, &bias);

	place.function = dwfl_module_addrname(module, address);
	if (unit) {
		Dwarf_Line *line = dwarf_getsrc_die(unit, address - bias);

		place.file = dwarf_linesrc(line, NULL, NULL);
		dwarf_lineno(line, &place.line);
		add_inlined(places, unit, address - bias, &place);
	}
	add(places, place);
}

/* Neither sxrc's own frames, nor those that start a thread or end a process, tell anything. */
static bool is_of_interest(Dwfl_Module *module, const char *object)
{
	return module != dwfl_addrmodule(session, (uintptr_t)symbols_find) &&
	       module != dwfl_addrmodule(session, (uintptr_t)check.next.init_context) &&
	       strncmp(basename(object), "libc.so", strlen("libc.so"));
}

void symbols_find(const struct stack *stack, struct places *places)
{
	places->count = 0;
	for (u32 i = 0; stack && i < stack->depth; i++) {
		/* A return address may be of the next line. */
		Dwarf_Addr start, address = (uintptr_t)stack->frames[i] - 1;
		Dwfl_Module *module = dwfl_addrmodule(session, address);
		const char *object, *last;

		if (!module)
			continue;
		object = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
		if (!is_of_interest(module, object))
			continue;

		add_frame(places, module, address,
			  (struct place) { .object = object, .offset = address - start });
		last = places->list[places->count - 1].function ?: "";
		places->count -= !strcmp(last, "_start");
		if (!strcmp(last, "main"))
			break;
	}
}

/* Two stacks of one call differ within the checker, and one of them may end sooner. */
bool symbols_are_same(const struct places *a, const struct places *b)
{
	size_t count = min(a->count, b->count);

	for (size_t i = 0; i < count; i++)
		if (a->list[i].object != b->list[i].object || a->list[i].offset != b->list[i].offset)
			return false;
	return count;
}
