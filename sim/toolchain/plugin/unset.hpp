// Fills locals that have no initialiser with a pattern, and checks scalars for it before they are used.
#pragma once

void register_unset_passes(const char* plugin_name);
