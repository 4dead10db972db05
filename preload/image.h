/* Changes to how our own library looks in the process, made once at start. */
#ifndef MT_PRELOAD_IMAGE_H
#define MT_PRELOAD_IMAGE_H

/*
 * Hides our zeroed data from whoever lists the process's segments, and makes the loader pass over
 * our definitions of `withdrawn`. Each of those names ends in a NUL, and the list in another.
 */
void mt_image_adjust(const char *withdrawn);

#endif
