/* A face detector in C as a program under test: a box round the largest warm patch of a thermal frame.
 *
 *     gcc -O2 -o warm_blob examples/warm_blob.c
 *     eyeshine validate examples/warm-blob.yaml --program ./warm_blob --out out/blob
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WARM_SHARE 0.6   /* of the way from the room's level to the warmest */
#define MIN_PIXELS 150
#define FACE_ASPECT 1.15 /* height over width; the rest of a tall patch is the neck */

typedef struct { int pixels, left, top, right, bottom; } Patch;

static void fail(const char *cause) {
    fprintf(stderr, "warm_blob: %s\n", cause);
    exit(1);
}

/* A binary PGM has one byte to a pixel, or two with the high one first. */
static int *read_pgm(const char *path, int *width, int *height) {
    FILE *file = fopen(path, "rb");
    int most, *levels;
    if (!file || fscanf(file, "P5 %d %d %d", width, height, &most) != 3) fail("cannot read the frame");
    if (!(levels = malloc(sizeof *levels * *width * *height))) fail("out of memory");
    fgetc(file);
    for (int at = 0; at < *width * *height; at++) {
        levels[at] = fgetc(file);
        if (most > 255) levels[at] = levels[at] * 256 + fgetc(file);
    }
    fclose(file);
    return levels;
}

/* The warm pixels that touch the first one. They are cleared as they are found. */
static Patch patch_from(int first, int *levels, int width, int height, int warm, int *queue) {
    Patch patch = {0, width, height, 0, 0};
    int queued = 1;
    queue[0] = first, levels[first] = 0;
    while (patch.pixels < queued) {
        int at = queue[patch.pixels++], x = at % width, y = at / width;
        int beside[] = {at - (x > 0), at + (x < width - 1), at - width * (y > 0), at + width * (y < height - 1)};
        if (x < patch.left) patch.left = x;
        if (x > patch.right) patch.right = x;
        if (y < patch.top) patch.top = y;
        if (y > patch.bottom) patch.bottom = y;
        for (int way = 0; way < 4; way++)
            if (levels[beside[way]] > warm) levels[beside[way]] = 0, queue[queued++] = beside[way];
    }
    return patch;
}

static Patch largest_warm_patch(int *levels, int width, int height) {
    int count = width * height, warmest = 0, *queue = malloc(sizeof *queue * count);
    double room = 0;
    Patch largest = {0};
    if (!queue) fail("out of memory");
    for (int at = 0; at < count; at++) {
        room += (double)levels[at] / count;
        if (levels[at] > warmest) warmest = levels[at];
    }
    for (int at = 0, warm = room + WARM_SHARE * (warmest - room); at < count; at++) {
        if (levels[at] <= warm) continue;
        Patch patch = patch_from(at, levels, width, height, warm, queue);
        if (patch.pixels > largest.pixels) largest = patch;
    }
    free(queue);
    return largest;
}

int main(void) {
    char *line = NULL, path[4096];
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        /* This takes the first frame, for a rig of one camera. For more, use a JSON library. */
        char *key = strstr(line, "\"path\"");
        if (!key || sscanf(key, "\"path\" : \"%4095[^\"]", path) != 1) fail("the request names no frame");
        int width, height, *levels = read_pgm(path, &width, &height);
        Patch face = largest_warm_patch(levels, width, height);
        int across = face.right - face.left, down = face.bottom - face.top;
        if (down > FACE_ASPECT * across) down = FACE_ASPECT * across;
        if (face.pixels < MIN_PIXELS) puts("{\"faces\": []}");
        else printf("{\"faces\": [{\"box_px\": [%d, %d, %d, %d]}]}\n", face.left, face.top, across, down);
        fflush(stdout); /* or Eyeshine would wait for ever */
        free(levels);
    }
    free(line);
    return 0;
}
