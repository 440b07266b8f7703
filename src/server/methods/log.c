#include "engine/log.h"
#include "server/limits.h"
#include "server/methods/methods.gen.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

#define PAGE_BYTES (2 * MIB)

typedef struct LogTask {
    Task task;
    LogFilter filter;
    char tag[MAX_LABEL_BYTES];
    uint64_t limit;

    uint64_t scanned;
    uint64_t first; /* the first revision that has not been pruned */
    uint64_t count;
    Buffer entries; /* encoded */
} LogTask;

static void pack_entry(Buffer *out, const LogEntry *entry, Box box, double cell_size)
{
    const Extent written = entry_written_if_in(entry, box);
    const WireLogEntry wire = {
        .revision = entry->revision,
        .time = entry_seconds(entry),
        .id = {entry->id.data, entry->id.size},
        .has_id = entry->id.data != NULL,
        .tag = {entry->tag.data, entry->tag.size},
        .has_tag = entry->tag.data != NULL,
        .brushes = collection_of_coded(&entry->brushes),
        .volumes.coded = entry->volumes,
        .written = box_in_metres(written, cell_size),
        .has_written = !extent_is_empty(written),
        .options.coded = entry->options,
        .pieces = collection_of_coded(&entry->pieces),
        .has_pieces = entry->pieces.size > 0,
    };
    wire_pack_log_entry(out, &wire);
}

static bool take_entry(void *context, const LogEntry *entry)
{
    LogTask *log = context;
    pack_entry(&log->entries, entry, log->filter.box, log->task.read.snapshot->field->cell_size);
    return ++log->count < log->limit && log->entries.size < PAGE_BYTES;
}

static Outcome log_run(Read *read, const Reader *reader, int64_t deadline)
{
    (void)reader;
    LogTask *log = (LogTask *)read;
    const Outcome outcome = log_scan(read, &log->filter, &log->scanned, take_entry, log, deadline);
    if (outcome != OUTCOME_DONE)
        return outcome;
    return log_first_revision(read, &log->first) ? outcome_of_buffer(&log->entries, &read->error)
                                                 : OUTCOME_FAILED;
}

static void pack_entries(Buffer *out, const Collection *list)
{
    const Buffer *entries = list->source;
    pack_array(out, list->count);
    buffer_append(out, entries->data, entries->size);
}

static void log_write_page(Task *task, Buffer *out)
{
    const LogTask *log = (LogTask *)task;
    const WireLogResult page = {
        .revision = task->read.snapshot->revision,
        .entries = {log->count, .source = &log->entries, pack_entries},
        .next = log->scanned,
        .has_next = log->scanned<task->read.snapshot->revision, .first = log->first,
                                 .has_first = log->first> 1,
    };
    wire_pack_log_result(out, &page);
}

static void log_release(Task *task)
{
    buffer_free(&((LogTask *)task)->entries);
}

bool method_log(Call *call, const WireLogArgs *args)
{
    static const TaskKind kind = {log_run, log_write_page, log_release, .uses_store = true};
    const Moment moment = read_moment(&args->moment, &call->error);
    LogTask *log = args_ok(&call->error) ? task_create(call, &kind, sizeof *log) : NULL;
    if (!log)
        return false;

    log->limit = args->limit;
    log->filter = read_filters(&args->filters, call->world, log->tag, &call->error);
    if (!args_ok(&call->error)) {
        task_destroy(&log->task);
        return false;
    }
    log->scanned = args->since;
    task_start(&log->task, moment, PAGE_BYTES);
    return true;
}
