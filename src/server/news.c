#include "server/news.h"

#include "server/shapes.h"
#include "server/watch.h"

/* Between two commits that change nothing but the revision. */
#define QUIET_TIME SECOND

static const Extent everywhere = {{-WORLD_CELLS, -WORLD_CELLS, -WORLD_CELLS},
                                  {WORLD_CELLS, WORLD_CELLS, WORLD_CELLS}};

static void hear(View *view, const Snapshot *snapshot, NewsItem item, const Ripple *ripple)
{
    if (!extent_overlaps(item.written, view->step.scope))
        return;
    if (plan_is_touched(view->plan, snapshot, ripple, item.top))
        view->edited = extent_join(view->edited, item.written);
    else
        view->is_passed_by = true;
}

void news_announce(void *context, const Notice *notice)
{
    Server *server = context;
    const LogEntry *edit =
        &(LogEntry){notice->revision, .written = {notice->written, notice->count * sizeof(Extent)}};
    server->news.revision = edit->revision;
    watches_announce(server, edit);
    if (cds_list_empty(&server->views))
        return;

    const Snapshot *snapshot = timeline_latest(server->world.timeline);
    const Extent written = entry_written_if_in(edit, extent_box(everywhere));
    const Ripple ripple = ripple_of(written);
    const NewsItem item = {written, ripple_top(&ripple, snapshot, edit->revision)};
    server->news.items[edit->revision % NEWS_KEPT] = item;
    View *view;
    cds_list_for_each_entry (view, &server->views, server_link) {
        if (view->jobs_out > 0)
            continue;
        view->heard = edit->revision;
        hear(view, snapshot, item, &ripple);
        if (view_has_news(view) || view->latest.min_revision == edit->revision)
            connection_wake(view->connection);
    }
    snapshot_release(snapshot);
}

void view_hear_news(View *view)
{
    Server *server = view->connection->server;
    const News *news = &server->news;
    if (news->revision - view->heard > NEWS_KEPT) {
        view->edited = everywhere;
        view->heard = news->revision;
    }
    const Snapshot *snapshot = timeline_latest(server->world.timeline);
    while (view->heard < news->revision) {
        const NewsItem item = news->items[++view->heard % NEWS_KEPT];
        const Ripple ripple = ripple_of(item.written);
        hear(view, snapshot, item, &ripple);
    }
    snapshot_release(snapshot);
}

bool view_has_news(const View *view)
{
    return !extent_is_empty(view->edited) ||
           (view->is_passed_by && clock_now() >= view->quiet_until);
}

void view_take_news(View *view)
{
    Server *server = view->connection->server;
    view->snapshot = timeline_at(server->world.timeline, MAX(server->news.revision, view->planned));
    view->step_edited = view->snapshot ? view->edited : everywhere;
    if (!view->snapshot)
        view->snapshot = timeline_latest(server->world.timeline);
    view->planned = view->snapshot->revision;
    if (view->is_passed_by)
        view->quiet_until = clock_now() + QUIET_TIME;
    view->edited = NO_EXTENT;
    view->is_passed_by = false;
}
