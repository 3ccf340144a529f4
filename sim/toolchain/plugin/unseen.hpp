// Lists in the object file the lines whose accesses reach no hook, so that a verdict can name them.
#pragma once

#include "gcc.hpp"

/// As `assembly::Operand::leads_to_shared_memory`.
bool leads_to_memory(tree operand);

/// Of all calls, only those of intrinsics may access memory without a hook.
void note_if_unseen(const gcall* call);
void note_as_unseen(const gimple* statement);

/// A callback for the end of a unit.
void write_unseen_places(void* event, void* data);
