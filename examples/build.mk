# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

EXAMPLES := sxrc_xrc_demo sxrc_rdm_pingpong sxrc_lesson
EXAMPLE_PROGRAMS := $(addprefix $(BUILD)/bin/,$(EXAMPLES))

USER_TARGETS += $(EXAMPLE_PROGRAMS)
INSTALL_PROGRAMS += $(foreach f,$(EXAMPLES),$(BUILD)/bin/$f:$(BINDIR)/$f)
INSTALL_DATA += $(foreach f,$(EXAMPLES),examples/$f.1:$(MANDIR)/man1/$f.1)

$(BUILD)/bin/sxrc_rdm_pingpong: $(BUILD)/obj/examples/rdm_options.o
$(BUILD)/bin/sxrc_lesson: $(BUILD)/obj/examples/lesson_cm.o
$(BUILD)/bin/sxrc_lesson: private EXAMPLE_LIBS := -lrdmacm
$(EXAMPLE_PROGRAMS): $(BUILD)/bin/sxrc_%: $(BUILD)/obj/examples/%.o \
		$(BUILD)/obj/examples/common.o $(BUILD)/lib/libsxrc.so
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) -L$(BUILD)/lib -lsxrc $(EXAMPLE_LIBS) -libverbs
