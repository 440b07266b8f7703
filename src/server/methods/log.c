#include "engine/watch.h"
#include "server/limits.h"
#include "server/methods/methods.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

#define PAGE_BYTES (2 * MIB)

typedef struct LogTask {
    Task task;
    Box box;
    bool by_box, by_tag;
    Range time; /* seconds since 1970 */
    char tag[MAX_LABEL_BYTES];
    size_t tag_size;
    int64_t limit;

    uint64_t scanned;
    int64_t count;
    Buffer entries; /* encoded */
} LogTask;

static double seconds_of(const LogEntry *entry)
{
    return (double)entry->time / 1e6;
}

static bool matches(const LogTask *log, const LogEntry *entry)
{
    if (log->by_tag && (!entry->tag.data || entry->tag.size != log->tag_size ||
                        memcmp(entry->tag.data, log->tag, log->tag_size) != 0))
        return false;
    return seconds_of(entry) >= log->time.min && seconds_of(entry) <= log->time.max &&
           (!log->by_box || !extent_is_empty(entry_written_if_in(entry, log->box)));
}

static void put_label(Buffer *out, const char *key, Bytes label)
{
    pack_string(out, key);
    if (label.data)
        pack_text(out, label.data, label.size);
    else
        pack_nil(out);
}

static void pack_entry(Buffer *out, const LogEntry *entry, Box box, double cell_size)
{
    Extent written = entry_written_if_in(entry, box);
    pack_map(out, extent_is_empty(written) ? 7 : 9);
    put_uint(out, "revision", entry->revision);
    put_double(out, "time", seconds_of(entry));
    put_label(out, "id", entry->id);
    put_label(out, "tag", entry->tag);
    pack_string(out, "brushes");
    buffer_append(out, entry->brushes.data, entry->brushes.size);
    buffer_append(out, entry->volumes.data, entry->volumes.size);
    if (!extent_is_empty(written))
        put_extent(out, written, cell_size);
}

static bool is_finished(const LogTask *log)
{
    return log->scanned >= log->task.read.snapshot->revision || log->count == log->limit ||
           log->entries.size >= PAGE_BYTES;
}

static bool take_entry(void *context, const LogEntry *entry)
{
    LogTask *log = context;
    if (matches(log, entry)) {
        pack_entry(&log->entries, entry, log->box, log->task.read.snapshot->field->cell_size);
        log->count++;
    }
    return !is_finished(log);
}

static Outcome log_run(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader;
    LogTask *log = (LogTask *)read;
    if (!is_finished(log) && !read_scan_log(read, &log->scanned, take_entry, log, deadline))
        return OUTCOME_FAILED;
    return is_finished(log) ? outcome_of_buffer(&log->entries, &read->error) : OUTCOME_YIELDED;
}

static void log_write_page(Task *task, Buffer *out)
{
    const LogTask *log = (LogTask *)task;
    pack_map(out, 3);
    put_uint(out, "revision", task->read.snapshot->revision);
    put_array(out, "entries", (size_t)log->count);
    buffer_append(out, log->entries.data, log->entries.size);
    pack_string(out, "next");
    if (log->scanned < task->read.snapshot->revision)
        pack_uint(out, log->scanned);
    else
        pack_nil(out);
}

static void log_release(Task *task)
{
    buffer_free(&((LogTask *)task)->entries);
}

bool method_log(Call *call)
{
    static const TaskKind kind = {log_run, log_write_page, log_release, .uses_store = true};
    static const char *const keys[] = {"since",   "tag",   "min",       "max", "from_time",
                                       "to_time", "limit", MOMENT_KEYS, NULL};
    Args args = args_open(call->args, keys, 0, &call->error);
    LogTask *log = args_ok(args) ? task_create(call, &kind, sizeof *log) : NULL;
    if (!log)
        return false;

    int64_t since = 0;
    Text tag = {0};
    log->limit = 100;
    log->time = (Range){-INFINITY, INFINITY};
    log->box = args_box(args, world_cell_size(call->world));
    log->by_box = value_get(args.map, "min") || value_get(args.map, "max");
    log->by_tag = args_text(args, "tag", MAX_LABEL_BYTES, &tag);
    args_integer(args, "since", 0, INT64_MAX, &since);
    args_integer(args, "limit", 1, MAX_LOG_ENTRIES, &log->limit);
    args_numbers(args, "from_time", &log->time.min, 1);
    args_numbers(args, "to_time", &log->time.max, 1);
    Moment moment = args_moment(args);
    if (!args_ok(args)) {
        task_destroy(&log->task);
        return false;
    }
    if (tag.size > 0)
        memcpy(log->tag, tag.bytes, tag.size);
    log->tag_size = tag.size;
    log->scanned = (uint64_t)since;
    task_start(&log->task, moment, PAGE_BYTES);
    return true;
}
