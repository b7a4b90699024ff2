#include "block.h"

#define SCHEDULE_SIZE ((ROUNDS + 1) * 4 * sizeof(word))

PRESENT(80, portable, keep_rows, .schedule_size = SCHEDULE_SIZE, BLOCK64_FIELDS);
PRESENT(128, portable, keep_rows, .schedule_size = SCHEDULE_SIZE, BLOCK64_FIELDS);
