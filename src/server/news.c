#include "server/news.h"

#include <assert.h>

#include "server/shapes.h"
#include "server/watch.h"

/* Between two commits that change nothing but the revision. */
#define QUIET_TIME SECOND

static const Extent everywhere = {{-WORLD_CELLS, -WORLD_CELLS, -WORLD_CELLS},
                                  {WORLD_CELLS, WORLD_CELLS, WORLD_CELLS}};

/* Put off until a view needs it, since in a fleet most edits are far from all of them. */
static void study(NewsItem *item, const Snapshot *snapshot, uint64_t revision)
{
    item->affected = affected_chunks(item->written);
    item->top = affected_top_lod(&item->affected, snapshot, revision);
    item->is_studied = true;
}

static void hear(View *view, News *news, const Snapshot *snapshot)
{
    if (news->revision - view->heard > NEWS_KEPT) {
        view->edited = everywhere;
        view->heard = news->revision;
    }
    while (view->heard < news->revision) {
        NewsItem *item = &news->items[++view->heard % NEWS_KEPT];
        if (!extent_overlaps(item->written, view->step.scope))
            continue;
        if (!item->is_studied)
            study(item, snapshot, view->heard);
        if (plan_is_touched(view->plan, snapshot, &item->affected, item->top))
            view->edited = extent_join(view->edited, item->written);
        else
            view->is_passed_by = true;
    }
}

void news_announce(void *context, const RevisionEvent *notice)
{
    Server *server = context;
    News *news = &server->news;
    const LogEntry *edit =
        &(LogEntry){notice->revision, .written = {notice->written, notice->count * sizeof(Extent)}};
    if (news->revision - news->spread >= NEWS_KEPT)
        news_spread(server);
    news->revision = edit->revision;
    watches_announce(server, edit);
    NewsItem *item = &news->items[edit->revision % NEWS_KEPT];
    item->written = entry_written_if_in(edit, extent_box(everywhere));
    item->is_studied = false;
}

void news_spread(Server *server)
{
    News *news = &server->news;
    if (news->spread == news->revision)
        return;
    const Snapshot *snapshot = timeline_latest(server->world.timeline);
    View *view;
    cds_list_for_each_entry (view, &server->views, server_link) {
        if (view->jobs_out > 0)
            continue;
        hear(view, news, snapshot);
        const uint64_t awaited = view->latest.min_revision;
        if (view_has_news(view) || (awaited > news->spread && awaited <= news->revision))
            connection_wake(view->connection);
    }
    news->spread = news->revision;
    snapshot_release(snapshot);
}

void view_hear_news(View *view)
{
    Server *server = view->connection->server;
    const Snapshot *snapshot = timeline_latest(server->world.timeline);
    hear(view, &server->news, snapshot);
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
    assert(view->heard == server->news.revision);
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
