// Removes the marks of -ftrivial-auto-var-init from aggregates that get a whole value before any other use.
#pragma once

void register_needless_marks_pass(const char* plugin_name);
