#include "block.h"

CH_CIPHER(hight, portable, .constant_time = true, .key_size = 16,
          .schedule_size = STEPS * STEP_WORDS * sizeof(word), .expand_key = expand_key,
          BLOCK64_FIELDS);
