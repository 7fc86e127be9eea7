# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The simulator compiles the module's portable sources; see docs/simulator.md.

SIM_ENGINE := $(wildcard kernel/transport/*.c kernel/wire/*.c) \
	kernel/mem/access.c kernel/mem/cursor.c
SIM_WORLD := $(filter-out %/main.c,$(wildcard tests/sim/*.c))
SIM_SOURCES := $(SIM_ENGINE) $(SIM_WORLD) tests/sim/main.c $(wildcard tests/sim/cases/*.c)

SIM_CFLAGS := -O1 -g -Wall -Wextra $(WERROR) -MMD -MP -D_GNU_SOURCE= \
	-Itools/userspace -Ikernel -Iinclude -Itests/sim
SIM_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

SIM := $(BUILD)/sim/sxrc-sim

$(BUILD)/sim/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) $(SIM_SANITIZE) -c -o $@ $<

# One static runtime serves both sanitizers, so both print the replay command.
$(SIM): $(SIM_SOURCES:%.c=$(BUILD)/sim/obj/%.o)
	$(CC) $(SIM_SANITIZE) -static-libasan -static-libubsan -o $@ $^

.PHONY: test-sim
test-sim: $(SIM)
	@$(SIM)
