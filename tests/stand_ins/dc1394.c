/* Two Flea2 behind libdc1394's own declarations, with that library's traps. The test supplies the pixels. */
#include <dc1394/dc1394.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

enum { CAMERAS = 2, MAX_RING = 8, BYTES = 640 * 480 };
static const uint64_t FIRST_GUID = 0x00B09D0100000001;

/* Set from the test. The counts are of triggers still to be affected. */
int unplugged[CAMERAS], lose[CAMERAS], delay[CAMERAS], shutter_is_stuck[CAMERAS], open_cameras, misuses;
int link_is_s400; /* a FireWire 400 card: the camera still takes S800, and its frames never arrive */
double bus_offset_s;
void (*expose)(int camera, double exposure_s, unsigned char *pixels);

typedef struct {
    dc1394camera_t public;
    int index, is_dead, is_1394b, speed, streaming, mode, trigger_source, trigger_on, manual, descriptor;
    uint32_t embedded, counter, ring, filled, taken, returned;
    float shutter_s, gain_db;
    dc1394video_frame_t frames[MAX_RING];
    unsigned char late[BYTES];
    int has_late;
} Flea2;

#define SELF Flea2 *self = (Flea2 *)camera; self->is_dead |= unplugged[self->index]; if (self->is_dead) return DC1394_FAILURE
#define SETTER(name, type, body) dc1394error_t dc1394_##name(dc1394camera_t *camera, type value) { SELF; body; return 0; }
#define FEATURE(name, type, body) \
    dc1394error_t dc1394_feature_##name(dc1394camera_t *camera, dc1394feature_t feature, type value) { SELF; body; return 0; }

static uint32_t bus_time(double ahead_s) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t ticks = (now.tv_sec + now.tv_nsec / 1e9 + bus_offset_s + ahead_s) * 8000 * 3072;
    return (ticks / 3072 / 8000 % 128) << 25 | (ticks / 3072 % 8000) << 12 | ticks % 3072;
}

dc1394_t *dc1394_new(void) { return malloc(1); }
void dc1394_free(dc1394_t *context) { free(context); }
const char *dc1394_error_get_string(dc1394error_t error) { return error == DC1394_FAILURE ? "Generic failure" : NULL; }

dc1394error_t dc1394_camera_enumerate(dc1394_t *context, dc1394camera_list_t **list) {
    *list = calloc(1, sizeof **list);
    (*list)->ids = calloc(CAMERAS, sizeof *(*list)->ids);
    for (int i = 0; i < CAMERAS; i++)
        if (!unplugged[i]) (*list)->ids[(*list)->num++].guid = FIRST_GUID + i;
    return 0;
}
void dc1394_camera_free_list(dc1394camera_list_t *list) { free(list->ids); free(list); } /* crashes on NULL */

dc1394camera_t *dc1394_camera_new(dc1394_t *context, uint64_t guid) {
    if (guid - FIRST_GUID >= CAMERAS || unplugged[guid - FIRST_GUID]) return NULL;
    Flea2 *self = calloc(1, sizeof *self);
    self->index = guid - FIRST_GUID;
    self->public.bmode_capable = self->streaming = 1; /* as a crash leaves it */
    self->shutter_s = 0.033;
    self->speed = DC1394_ISO_SPEED_800;
    open_cameras++;
    return &self->public;
}
void dc1394_camera_free(dc1394camera_t *camera) { misuses += ((Flea2 *)camera)->ring != 0; open_cameras--; free(camera); }

SETTER(video_set_operation_mode, dc1394operation_mode_t, self->is_1394b = value == DC1394_OPERATION_MODE_1394B)
SETTER(video_set_iso_speed, dc1394speed_t, if (value > DC1394_ISO_SPEED_400 && !self->is_1394b) return DC1394_INVALID_ISO_SPEED; self->speed = value)
SETTER(video_set_mode, dc1394video_mode_t, if (self->streaming) return DC1394_FAILURE; self->mode = value)
SETTER(video_set_framerate, dc1394framerate_t, if (value > DC1394_FRAMERATE_30) return DC1394_INVALID_FRAMERATE)
SETTER(video_set_transmission, dc1394switch_t, self->streaming = value)
SETTER(external_trigger_set_mode, dc1394trigger_mode_t, misuses += value != DC1394_TRIGGER_MODE_0)
SETTER(external_trigger_set_source, dc1394trigger_source_t, self->trigger_source = value)
SETTER(external_trigger_set_power, dc1394switch_t, self->trigger_on = value)
SETTER(software_trigger_get_power, dc1394switch_t *, *value = DC1394_OFF)
FEATURE(is_present, dc1394bool_t *, *value = feature != DC1394_FEATURE_SHARPNESS)
FEATURE(set_power, dc1394switch_t, if (feature == DC1394_FEATURE_SHARPNESS) return DC1394_FAILURE)
FEATURE(set_mode, dc1394feature_mode_t, if (feature == DC1394_FEATURE_SHUTTER) self->manual = value == DC1394_FEATURE_MODE_MANUAL)
FEATURE(set_absolute_control, dc1394switch_t, misuses += !value)
FEATURE(get_absolute_value, float *, *value = feature == DC1394_FEATURE_SHUTTER ? self->shutter_s : self->gain_db)
/* Succeeds even where the write does not. */
FEATURE(set_absolute_value, float,
        if (feature == DC1394_FEATURE_GAIN) self->gain_db = value;
        else if (self->manual && !shutter_is_stuck[self->index]) self->shutter_s = value)

dc1394error_t dc1394_set_control_registers(dc1394camera_t *camera, uint64_t offset, const uint32_t *value, uint32_t count) {
    SELF; misuses += offset != 0x12F8; self->embedded = *value; return 0;
}
dc1394error_t dc1394_get_control_registers(dc1394camera_t *camera, uint64_t offset, uint32_t *value, uint32_t count) {
    SELF; *value = self->embedded; return 0;
}
dc1394error_t dc1394_read_cycle_timer(dc1394camera_t *camera, uint32_t *cycle_timer, uint64_t *local_time) {
    SELF; *cycle_timer = bus_time(0); *local_time = 0; return 0;
}

dc1394error_t dc1394_capture_setup(dc1394camera_t *camera, uint32_t buffers, uint32_t flags) {
    SELF;
    if (buffers > MAX_RING || self->mode != DC1394_VIDEO_MODE_640x480_MONO8) return DC1394_FAILURE;
    self->ring = buffers;
    self->descriptor = eventfd(0, EFD_NONBLOCK | EFD_SEMAPHORE | EFD_CLOEXEC);
    for (uint32_t i = 0; i < buffers; i++)
        self->frames[i] = (dc1394video_frame_t){.image = malloc(BYTES), .size = {640, 480}, .stride = 640, .image_bytes = BYTES, .id = i};
    return 0;
}
dc1394error_t dc1394_capture_stop(dc1394camera_t *camera) {
    Flea2 *self = (Flea2 *)camera;
    while (self->ring) free(self->frames[--self->ring].image);
    return close(self->descriptor);
}
int dc1394_capture_get_fileno(dc1394camera_t *camera) { return ((Flea2 *)camera)->descriptor; }

static void deliver(Flea2 *self, const unsigned char *pixels) {
    if (self->filled - self->returned == self->ring || (link_is_s400 && self->speed > DC1394_ISO_SPEED_400)) return;
    memcpy(self->frames[self->filled++ % self->ring].image, pixels, BYTES);
    eventfd_write(self->descriptor, 1);
}

dc1394error_t dc1394_software_trigger_set_power(dc1394camera_t *camera, dc1394switch_t value) {
    SELF;
    if (!value || !self->streaming || !self->trigger_on || self->trigger_source != DC1394_TRIGGER_SOURCE_SOFTWARE) return 0;
    if (self->has_late) deliver(self, self->late); /* it comes after the driver has drained the ring */
    uint32_t words[] = {__builtin_bswap32(bus_time(self->shutter_s)), __builtin_bswap32(++self->counter)};
    expose(self->index, self->shutter_s, self->late);
    if (self->embedded == 0x80000041) memcpy(self->late, words, sizeof words);
    self->has_late = delay[self->index] > 0;
    if (self->has_late) delay[self->index]--;
    else if (lose[self->index] > 0) lose[self->index]--;
    else deliver(self, self->late);
    return 0;
}

dc1394error_t dc1394_capture_dequeue(dc1394camera_t *camera, dc1394capture_policy_t policy, dc1394video_frame_t **frame) {
    SELF;
    misuses += policy != DC1394_CAPTURE_POLICY_POLL; /* the real one would wait for ever */
    eventfd_t one;
    *frame = eventfd_read(self->descriptor, &one) ? NULL : &self->frames[self->taken++ % self->ring];
    return 0;
}
dc1394error_t dc1394_capture_enqueue(dc1394camera_t *camera, dc1394video_frame_t *frame) {
    Flea2 *self = (Flea2 *)camera;
    misuses += frame->id != self->returned++ % self->ring;
    memset(frame->image, 0xEE, BYTES); /* no longer the caller's */
    return 0;
}
