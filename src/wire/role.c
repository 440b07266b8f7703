#include "wire/role.h"

const char *const role_names[ROLE_COUNT + 1] = {"none", "view", "read", "edit"};
