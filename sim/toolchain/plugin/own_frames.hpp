// Keeps a function that may lend a local to another thread from being inlined, so that its return can be
// seen.
#pragma once

void register_own_frames_pass(const char* plugin_name);
