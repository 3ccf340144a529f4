// Lists in the object file the lines whose accesses reach no hook, so that a verdict can name them.
#pragma once

#include "gcc.hpp"

/// Whether an operand is memory that others could reach, or may be its address. The function's own variables
/// do not count: they are the usual scratch space.
bool leads_to_memory(tree operand);

/// For inline assembly and calls; other statements have their hooks.
void note_if_unseen(const gimple* statement);

/// A callback for the end of a unit.
void write_unseen_places(void* event, void* data);
