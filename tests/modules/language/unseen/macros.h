// No declaration names this header, so cwrap cannot read its macros.
#define GROW() (arg_n += arg_by)
#define MOVE() (arg_at += arg_by)
#define MARK() (arg_y[0] = 5)
