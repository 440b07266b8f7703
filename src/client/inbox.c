#include "client/inbox.h"

void inbox_init(Inbox *inbox, Link *link)
{
    *inbox = (Inbox){.link = link, .next_event = &inbox->first_event};
}

void inbox_free(Inbox *inbox)
{
    reply_destroy_list(inbox->first_event);
}

Reply *inbox_create_reply(Inbox *inbox, uint32_t id, size_t result_size)
{
    Reply *reply = reply_create(result_size);
    if (reply)
        reply->request = id;
    else
        link_fail(inbox->link, "out of memory");
    return reply;
}

void inbox_deliver(Inbox *inbox, Reply *reply, Recipient recipient)
{
    if (reply->malformed) {
        link_fail(inbox->link, "a reply is malformed, or memory ran out");
        reply_destroy(reply);
    } else if (recipient == TO_POLL) {
        *inbox->next_event = reply;
        inbox->next_event = &reply->next;
    } else if (recipient == TO_CALLER && reply->request == inbox->awaited_id) {
        inbox->awaited = reply;
    } else {
        reply_destroy(reply);
    }
}

Reply *inbox_take_event(Inbox *inbox)
{
    Reply *reply = inbox->first_event;
    if (!reply)
        return NULL;
    inbox->first_event = reply->next;
    if (!reply->next)
        inbox->next_event = &inbox->first_event;
    return reply;
}
