#include "rootfs/windows.h"

#include "rootfs/builder.h"

static long append(const struct sandbox *box, const char *text)
{
    must(write_all(box->windows.list, text, strlen(text)), STEP_LAYER);
    return strlen(text);
}

/* Java cannot make a whiteout, but it can link to one. An inode of ext4 takes 65,000 names, and a layer 500,000. */
static void leave_whiteouts(int layers, int count)
{
    for (int i = 0; i < count; i++) {
        int error = sys(mknodat, layers, phrase("whiteout-", i, "").text, S_IFCHR | 0600, 0);
        must(error == -EEXIST ? 0 : error, STEP_LAYER);
    }
}

static int open_window(int mount)
{
    int window = must(sys(open_tree, mount, "", OPEN_TREE_CLONE | AT_EMPTY_PATH | O_CLOEXEC), STEP_LAYER);
    struct mount_attr attributes = { .set = MOUNT_ATTR_NOSYMFOLLOW, .propagation = MS_PRIVATE };
    must(sys(mount_setattr, window, "", AT_EMPTY_PATH, &attributes, sizeof attributes), STEP_LAYER);
    return window;
}

void add_first_window(const struct builder *builder, int layers)
{
    struct sandbox *box = builder->box;
    /* Other layers can be kept, and then become a workspace. */
    leave_whiteouts(layers, planned(box, PLAN_WORKSPACE) ? 8 : 1);
    if (!planned(box, PLAN_WORKSPACE))
        return;

    char self[16];
    must(read_link(box->host_proc, "self", self, sizeof self), STEP_HOST_PROC);
    long pid = parse_number(self), start_time = must(start_time_of(box->host_proc, pid), STEP_HOST_PROC);
    box->windows.list = must(open_at(layers, "windows", O_WRONLY | O_CREAT | O_EXCL), STEP_LAYER);
    box->windows.first_line = append(box, phrase(phrase("", pid, " ").text, start_time, "\n").text);
    append(box, phrase("", open_window(layers), "\n").text);
}

void add_window(const struct builder *builder, int overlay, uint64_t layer)
{
    if (planned(builder->box, PLAN_WORKSPACE))
        append(builder->box, phrase(phrase("", open_window(overlay), " ").text, layer, "\n").text);
}

void announce_windows(const struct sandbox *box)
{
    if (box->windows.first_line)
        append(box, "open\n");
}

void shut_windows(const struct sandbox *box)
{
    if (box->windows.first_line)
        sys(ftruncate, box->windows.list, box->windows.first_line);
}
