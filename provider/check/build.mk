# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The checker is a library of its own, so that only checked programs load what it needs.

CHECKER := $(BUILD)/lib/sxrc/check.so
CHECKER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard provider/check/*.c))
CHECKER_JSON := $(BUILD)/obj/provider/check/json.o

USER_TARGETS += $(CHECKER)
INSTALL_DATA += $(CHECKER):$(LIBDIR)/sxrc/check.so

$(CHECKER_OBJECTS) $(CHECKER_JSON): override CFLAGS += -fPIC -fno-semantic-interposition \
	-D_GNU_SOURCE= -Iprovider -Itools -Itools/userspace

$(CHECKER_JSON): tools/sxrc/json.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(CHECKER): $(CHECKER_OBJECTS) $(CHECKER_JSON) $(BUILD)/obj/provider/command.o provider/check/check.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) -ldw -lunwind -lxxhash -ldl -pthread \
		-Wl,--version-script,provider/check/check.map,-z,defs,-z,nodelete
