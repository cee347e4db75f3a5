# A library with one context for all its callbacks, as expat has.
code: |
  struct Reader { void* context; void (*start)(void*, const char**); void (*end)(void*, int); };
  static void reader_init(Reader* reader) { reader->context = reader; }
  static void on_start(Reader* reader, void (*f)(void*, const char**)) { reader->start = f; }
  static void on_end(Reader* reader, void (*f)(void*, int)) { reader->end = f; }
  static void read_all(Reader* reader) {
    const char* names[] = {"a", "b", nullptr};
    reader->start(reader->context, names);
    reader->start(reader->context, names + 2);
    reader->end(reader->context, 7);
  }
  static __complex__ double at_two(__complex__ double (*f)(__complex__ double, const __complex__ double*)) {
    __complex__ double z = 2;
    return f(z, &z);
  }
  static double third(const double* a) { return a[2]; }
types:
  Reader*: {handle: Reader}
  Start: {callback: "void(void* data, const char* names[])", userdata: data}
  End: {callback: "void(void* data, int count)", userdata: data}
  Analytic: {callback: "double complex(double complex z, const double complex* w)"}
functions:
  - {name: reader_init, constructor: true, arguments: [{arg: Reader* reader, output: true}]}
  - {name: on_start, arguments: [Reader* self, {arg: Start f, keep_alive: latest}]}
  - {name: on_end, arguments: [Reader* self, {arg: End f, keep_alive: true}]}
  - {name: read_all, arguments: [Reader* self]}
  - {name: at_two, return: double complex, arguments: [Analytic f]}
  - {name: third, return: double, arguments: [{arg: "const double a[static restrict 3]", convert: true}]}
