/* The roles that a session may have, which decide the methods that it may call. */
#pragma once

/* Each role allows all that the ones before it do. */
typedef enum Role {
    ROLE_NONE,
    ROLE_VIEW,
    ROLE_READ,
    ROLE_EDIT,
    ROLE_COUNT
} Role;

/* The names that the protocol and the config use. The list ends with NULL. */
extern const char *const role_names[ROLE_COUNT + 1];
