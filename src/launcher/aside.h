/* The agreement between the launcher and the core. */
#pragma once

/* Put in front of each variable that would steer the core's own dynamic loader. */
#define ASIDE_PREFIX "ACCEL_DOCTOR_ASIDE_"
