/* For a `main` that runs the scenario that its first argument names. */
#include <string.h>

#define SCENARIO(name, call) \
  if (argc > 1 && strcmp(argv[1], name) == 0) return (call), 0
#define SCENARIO_OF(function) SCENARIO(#function, function())
