headers: [state.h]
code: |
  static int count_of(char what) { return what == 'i' ? inits : what == 'e' ? ends : what == 't' ? live_texts : live_buses; }
types:
  Pair: {struct: [int a, int b]}
  Counter*:
    handle: Counter
    free: counter_end
    fields: [const int64_t total, double scale, unsigned small, const char* note, "char name[4]", "int table[2][2]", Pair pair]
  Bus*: {handle: Bus, free: bus_free}
  Listener: {callback: "int(int value, void* context)", userdata: context, on_error: -7}
  Bare: {callback: int(int value)}
  Visitor: {callback: "int(Counter* one, int n, Counter* const all[n], const char* names[n])"}
functions:
  - {name: count_of, return: int, arguments: [char what]}
  - name: counter_init
    constructor: true
    return: int
    raises: {when: result < 0}
    warns: {when: result == 1}
    arguments: [{arg: Counter* counter, output: true}, {arg: int start, default: 0}]
  - {name: end, cname: counter_end, arguments: [Counter* self]}
  - {name: add, cname: counter_add, arguments: [Counter* self, int more]}
  - name: use
    cname: counter_use
    return: int
    raises: {when: result}
    arguments: [Counter* self, {arg: "const double data[1]", nullable: true, keep_alive: latest}, {arg: int fails, default: 0}]
  - {name: first, cname: counter_first, return: double, arguments: [Counter* self]}
  - {name: view, cname: counter_view, return: {type: Counter*, borrowed: true}, arguments: [Counter* self]}
  - {name: counter_sum, return: int64_t, arguments: [int n, {arg: Counter* counters, list: n}]}
  - {name: counter_pick, return: {type: Counter*, borrowed: true}, arguments: [int n, {arg: Counter* counters, list: n}]}
  - {name: counter_ask, return: int, raises: {when: result < 0}, arguments: [{arg: Counter* counter, output: true}, int start, Bare tell]}
  - {name: follow, cname: counter_follow, arguments: [Counter* self, {arg: Counter* other, keep_alive: true}]}
  - {name: visit, return: int, arguments: [Visitor each]}
  - name: describe
    return: int
    raises: {when: result, message: "{arg_text}"}
    arguments: [int fails, {arg: char** text, output: true, free: free_text}]

  - {name: bus_new, constructor: true, return: Bus*}
  - {name: bus_with, return: Bus*, arguments: [&kept {arg: Listener f, keep_alive: true}, CONSTANT userdata_f]}
  - {name: listen, cname: bus_listen, arguments: [Bus* self, *kept, CONSTANT userdata_f]}
  - {name: bus_listen, arguments: [Bus* bus, *kept, CONSTANT userdata_f]}
  - name: replace
    cname: bus_listen
    arguments: [Bus* self, &latest {arg: Listener f, nullable: true, keep_alive: latest}, CONSTANT userdata_f]
  - {name: listen_bare, cname: bus_listen_bare, arguments: [Bus* self, {arg: Bare f, keep_alive: true}]}
  - {name: chain, cname: bus_chain, return: {type: Bus*, borrowed: true}, arguments: [Bus* self, {arg: Bare f, keep_alive: latest}]}
  - {name: fire, cname: bus_fire, return: int, arguments: [Bus* self, int value]}
  - {name: start, cname: bus_start, arguments: [Bus* self]}
  - {name: fire_and_wait, cname: bus_fire_and_wait, release_gil: true, arguments: [Bus* self]}
  - {name: leak_listener, arguments: [Bus* self]}
  - {name: fire_last, return: int, arguments: [int value]}
  - {name: listen_globally, arguments: [*latest, CONSTANT userdata_f]}
  - {name: fire_globally, return: int, vectorize: true, arguments: [int value]}
  - {name: fire_at_exit}
  - {name: with_both, return: int, arguments: [*kept, Listener lent, CONSTANT userdata_lent]}
