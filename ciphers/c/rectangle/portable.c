#include "block.h"

RECTANGLE(80, portable, BLOCK64_FIELDS);
RECTANGLE(128, portable, BLOCK64_FIELDS);
