#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

cJSON *json_at_revision(uint64_t revision)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddNumberToObject(object, "revision", (double)revision);
    return object;
}

void json_add_vector(cJSON *object, const char *key, TerrainVec3 vector)
{
    cJSON_AddItemToObject(object, key,
                          cJSON_CreateDoubleArray((double[]){vector.x, vector.y, vector.z}, 3));
}

void json_add_counts(cJSON *object, TerrainCounts counts)
{
    for (size_t i = 0; i < counts.count; i++)
        cJSON_AddNumberToObject(object, counts.items[i].name, (double)counts.items[i].value);
}

/* Replaces control characters, so that text from a daemon cannot send escape sequences to the
 * terminal. */
static void print_text(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        /* U+0080 to U+009F are control characters too. */
        const bool is_wide_control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f;
        putchar(is_wide_control || iscntrl(*c) ? '?' : *c);
        c += is_wide_control;
    }
}

void cli_print_text_line(const char *text)
{
    print_text(text);
    putchar('\n');
}

static void print_number(double number)
{
    char text[512];
    int size = snprintf(text, sizeof text, "%.4f", number);
    while (text[size - 1] == '0')
        size--;
    text[size - (text[size - 1] == '.')] = '\0';
    fputs(strcmp(text, "-0") == 0 ? "0" : text, stdout);
}

static void print_inline(const cJSON *value)
{
    if (cJSON_IsString(value))
        print_text(value->valuestring);
    else if (cJSON_IsNumber(value))
        print_number(value->valuedouble);
    else if (cJSON_IsBool(value))
        fputs(cJSON_IsTrue(value) ? "yes" : "no", stdout);
    else if (!value->child)
        fputs("none", stdout);
    for (const cJSON *item = value->child; item; item = item->next) {
        if (item->string) {
            print_text(item->string);
            putchar(' ');
        }
        print_inline(item);
        if (item->next)
            fputs(item->child || item->string ? ", " : " ", stdout);
    }
}

static void print_object(const cJSON *object, int depth)
{
    int width = 0;
    for (const cJSON *item = object->child; item; item = item->next)
        width = MAX(width, (int)strlen(item->string));
    for (const cJSON *item = object->child; item; item = item->next) {
        printf("%*s", 2 * depth, "");
        print_text(item->string);
        if (depth == 0 && cJSON_IsObject(item) && item->child) {
            putchar('\n');
            print_object(item, depth + 1);
            continue;
        }
        printf("%*s", width + 2 - (int)strlen(item->string), "");
        print_inline(item);
        putchar('\n');
    }
}

void cli_print(const Cli *cli, const cJSON *result)
{
    if (cli_text(cli, "--json")) {
        char *text = cJSON_PrintUnformatted(result);
        puts(text ? text : "null");
        cJSON_free(text);
    } else {
        print_object(result, 0);
    }
}

void cli_print_line(Cli *cli, cJSON *line)
{
    if (cli_text(cli, "--json")) {
        cli_print(cli, line);
    } else {
        for (const cJSON *item = line ? line->child : NULL; item; item = item->next) {
            printf("%s: ", item->string);
            print_inline(item);
            fputs(item->next ? "  " : "\n", stdout);
        }
    }
    cJSON_Delete(line);
    cli_flush(cli);
}

void cli_flush(Cli *cli)
{
    if (fflush(stdout) != 0)
        cli_fail(cli, TERRAIN_OTHER, "cannot write the output: %s", strerror(errno));
}
