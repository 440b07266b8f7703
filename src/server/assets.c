#include "server/assets.h"

#include <string.h>

#ifdef HAVE_VIEWER

#include "bundle.h"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n"                                                   \
            ".incbin \"" VIEWER_FOLDER "/" file "\"\n" #name "_end:\n"                             \
            ".popsection");                                                                        \
    extern const char name[], name##_end[] // NOLINT(bugprone-macro-parentheses)

EMBED(viewer_page, "viewer.html");
EMBED(viewer_script, "viewer.js");
EMBED(viewer_style, "viewer.css");

static HttpBody between(const char *type, const char *start, const char *end)
{
    return (HttpBody){type, start, (size_t)(end - start)};
}

HttpBody asset_find(const char *path)
{
    if (strcmp(path, "/") == 0)
        return between("text/html; charset=utf-8", viewer_page, viewer_page_end);
    if (strcmp(path, "/viewer.js") == 0)
        return between("text/javascript; charset=utf-8", viewer_script, viewer_script_end);
    if (strcmp(path, "/viewer.css") == 0)
        return between("text/css; charset=utf-8", viewer_style, viewer_style_end);
    return (HttpBody){0};
}

#else

HttpBody asset_find(const char *path)
{
    (void)path;
    return (HttpBody){0};
}

#endif
