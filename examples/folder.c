// Runs a pipeline over a folder, and prints a line for each file.
//
//     cc folder.c $(pkg-config --cflags --libs imgpipe) -o folder
//     ./folder photos/ small/ 'resize:fit=800 sharpen'
#include <imgpipe.h>

#include <stdio.h>

static void on_file(void *user, const imgpipe_file *file) {
    char *name = imgpipe_printable(file->input);
    if (name && file->error)
        fprintf(user, "%s: %s\n", name, file->error);
    else if (name)
        fprintf(user, "%s: %dx%d\n", name, file->width, file->height);
    imgpipe_free(name);
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("usage: folder INPUT OUTPUT PIPELINE\n", stderr);
        return 2;
    }
    const char *inputs[] = {arguments[1]};
    imgpipe_job job = {.struct_size = sizeof job,
                       .inputs = inputs,
                       .input_count = 1,
                       .output = arguments[2],
                       .resume = true,
                       .on_file = on_file,
                       .user = stdout};

    imgpipe_context *context = imgpipe_context_new();
    imgpipe_pipeline *pipeline;
    const imgpipe_summary *summary;
    bool ran = imgpipe_pipeline_parse(context, arguments[3], &pipeline) == IMGPIPE_OK &&
               imgpipe_run(context, pipeline, &job, NULL, &summary) == IMGPIPE_OK;
    if (!ran)
        fprintf(stderr, "folder: %s\n", imgpipe_message(context));
    int status = ran && summary->progress->failed == 0 ? 0 : 1;

    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    return status;
}
