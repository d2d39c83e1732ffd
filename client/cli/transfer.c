/* Transfers, and their progress bar. */
#include "client/cli/transfer.h"

#include "client/cli/report.h"
#include "client/cli/stopwatch.h"

#include <unistd.h>

#define REDRAW_SECONDS 0.1
enum { PIECE = 4 << 20, SURELY_LONG = 64 << 20, BAR_WIDTH = 24 };

struct progress {
    const char *verb, *label;
    size_t total;
    double started, drawn;
};

static struct progress progress_start(const char *verb, const char *label, const telecl_buffer *buffer)
{
    return (struct progress){verb, label, telecl_buffer_describe(buffer)->size, stopwatch_seconds()};
}

static size_t piece_at(const struct progress *progress, size_t done)
{
    /* Without a bar, one piece saves the round trips. */
    return progress->total - done > PIECE && isatty(STDERR_FILENO) ? PIECE : progress->total - done;
}

static void progress_show(struct progress *progress, size_t done, int code)
{
    double now = stopwatch_seconds(), share = (double)done / (double)progress->total;
    bool is_over = code || done == progress->total;
    bool is_due = progress->drawn > 0 ? now - progress->drawn > REDRAW_SECONDS
                                      : progress->total >= SURELY_LONG || now - progress->started > REDRAW_SECONDS;

    if (is_over && progress->drawn > 0) {
        fputs("\r\033[K", stderr);
    } else if (!is_over && is_due) {
        int filled = (int)(share * BAR_WIDTH);
        fprintf(stderr, "\r%s %.16s [%.*s%*s] %3.0f%% of %s, %s/s\033[K", progress->verb, progress->label, filled,
                "########################", BAR_WIDTH - filled, "", 100 * share,
                format_bytes((double)progress->total).text,
                format_bytes((double)done / (now - progress->started)).text);
        progress->drawn = now;
    }
    if (code)
        die_of_library();
}

void transfer_up(telecl_buffer *buffer, const char *label, const char *data)
{
    struct progress progress = progress_start("writing", label, buffer);

    for (size_t done = 0, size; (size = piece_at(&progress, done)); done += size)
        progress_show(&progress, done + size, telecl_write_async(buffer, done, size, data + done, NULL));
}

void transfer_down(telecl_buffer *buffer, const char *label, char *data)
{
    struct progress progress = progress_start("reading", label, buffer);

    for (size_t done = 0, size; (size = piece_at(&progress, done)); done += size)
        progress_show(&progress, done + size, telecl_read(buffer, done, size, data + done));
}
