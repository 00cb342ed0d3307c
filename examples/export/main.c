/* Follows a turning target with the filter that radar.py exports. */

#include <math.h>
#include <stdio.h>

#include "radar.h"

typedef struct {
  double x[5]; /* Position, speed, heading and rate of turn. */
  double P[25];
} Estimate;

int main(void) {
  static char workspace[RADAR_WORKSPACE_BYTES];
  const double dt = 0.1;
  Estimate estimate = {{100, 0, 4, 0, 0}, {0}};
  for (int i = 0; i < 5; ++i) estimate.P[6 * i] = 0.1;

  double x = 100, y = 0, heading = 0;
  for (int frame = 0; frame < 200; ++frame) {
    x += dt * 5 * cos(heading);
    y += dt * 5 * sin(heading);
    heading += dt * 0.2;
    const double echo[2] = {hypot(x, y), atan2(y, x)};

    Estimate next;
    const int status = radar(estimate.x, estimate.P, echo, &dt, next.x, next.P, workspace);
    if (status != 0) return status;
    estimate = next;
  }
  printf("the target turns by %.2f radians a second\n", estimate.x[4]);
  return 0;
}
