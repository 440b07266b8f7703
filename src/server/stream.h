/* A view: carries a plan's steps to one client, at the pace that the client takes them.
 *
 * A view is idle, or its jobs are planning a step or fetching a window of that step's chunks, or it
 * is sending that window. It belongs to the loop, except that the plan, the step and the window
 * belong to the jobs while any is out. */
#pragma once

#include "engine/view/plan.h"
#include "server/connection.h"
#include "wire/chunk.h"

enum {
    VIEW_WINDOW = 128, /* chunks that are held at once */
    VIEW_JOBS = 4,
};

/* What the client last asked for. */
typedef struct ViewRequest {
    Vec3 position; /* metres, as it was sent */
    Viewpoint viewpoint;
    Format format;
    double max_rate; /* bytes a second; 0 for no limit */
    uint64_t min_revision;
    int64_t wait_until;
} ViewRequest;

typedef enum ViewPhase {
    VIEW_IDLE,
    VIEW_WORKING,
    VIEW_SENDING,
} ViewPhase;

typedef struct ViewJob {
    Job job;
    struct View *view;
    BrickSet bricks;
    bool has_slot; /* it is in the middle of fetching `slot` */
    size_t slot;
    Error error;
} ViewJob;

typedef struct View {
    Connection *connection;
    struct cds_list_head link, server_link;
    int64_t id;
    ViewPhase phase;
    bool ended;
    size_t charged; /* to its connection's quota */

    ViewRequest latest;
    bool unanswered;  /* no step has begun since that request */
    bool failed;      /* so it rests until the next request */
    int64_t retry_at; /* or until then, if this is not 0 */
    Buffer have;      /* of etags, in order */
    bool have_is_new; /* it came after this step began */
    double credit;    /* bytes that it may send */
    int64_t credited_at;

    /* For news.h. */
    uint64_t heard;      /* the last revision that the plan was checked against */
    uint64_t planned;    /* the revision of the last step */
    Extent edited;       /* by the edits that touched it since the last step began */
    bool is_passed_by;   /* an edit within its scope did not */
    int64_t quiet_until; /* when such an edit may next have a commit */

    /* The step in hand. */
    ViewRequest current;
    const Snapshot *snapshot;
    Extent step_edited;
    int splits;
    JobClass tier;
    bool refined_last;
    Plan *plan;
    Step step;
    size_t window_start, window_size, window_sent;
    const CacheItem *window[VIEW_WINDOW];
    atomic_size_t next_slot;
    ViewJob jobs[VIEW_JOBS];
    int jobs_out;
} View;

/* NULL when out of memory. It frees itself once it has ended and its jobs are back. */
View *view_create(Connection *connection, int64_t id);

/* Takes the buffer of etags. */
void view_set_have(View *view, Buffer etags);

/* Moves each of the connection's views on as far as it can go for now. */
void views_advance(Connection *connection);

/* Whether any has more to send for what was asked. */
bool views_are_busy(const Connection *connection);

void views_end_all(Connection *connection);

/* Wakes the views that wait for a revision, or for their rate to allow more. */
void views_wake_waiting(Server *server);
