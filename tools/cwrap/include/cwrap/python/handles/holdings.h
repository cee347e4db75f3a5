// The record of what a handle keeps alive, such as its parent, or an array whose address C has stored. This is only the
// bookkeeping: keeping.h and latest.h decide what goes into it.
#pragma once
#include "../frame.h"

namespace CWRAP_HIDDEN cwrap {

// An argument that C has stored, with any buffer or copy that C was given for it.
struct Kept {
  Kept* next;
  PyObject* object;
  Held* memory;
  Py_ssize_t views = 0;      // those that may show this memory, which then outlasts its holder's need of it
  bool is_released = false;  // its holder has let go, so the last of those views releases it

  // Tells each held item which handle now holds it. Null means that none does any more.
  void set_holder(void* handle) const {
    for (Held* item = memory; item; item = item->next) item->kept_by(handle);
  }
};

// Puts a whole chain in front of another.
inline void prepend(Kept* chain, Kept*& first) {
  Kept** end = &chain;
  while (*end) end = &(*end)->next;
  *end = first;
  first = chain;
}

// What `keep_alive: latest` holds for one argument of one function, on one C pointer.
struct Setting {
  Setting* next;
  const char* role;      // names the function and the argument
  const void* target;    // the pointer
  Kept* kept = nullptr;  // newest first. C has one of them; which, is known once a call has succeeded
  int calls_in_progress = 0;
  uint64_t calls_started = 0;
};

// A key that identifies an argument together with the memory that C was given for it, so that it is kept only once. The
// key is the addresses of the object and of the items in `held` that belong to the slot `index`.
CWRAP_SHARED Object kept_key(PyObject* object, const Held* held = nullptr, int index = 0) {
  Py_ssize_t count = 1;
  for (const Held* item = held; item; item = item->next) count += item->parameter == index;
  Object key = PyBytes_FromStringAndSize(nullptr, count * sizeof object);
  char* at = static_cast<char*>(memcpy(PyBytes_AsString(key.get()), &object, sizeof object));
  for (const Held* item = held; item; item = item->next)
    if (item->parameter == index) memcpy(at += sizeof object, &item->memory, sizeof object);
  return key;
}

// Adds `key` to the set `keys`. It returns false if that had it already.
inline bool add_new_key(PyObject* keys, const Object& key) {
  Py_ssize_t before = PySet_Size(keys);
  check_status(PySet_Add(keys, key.get()));
  return PySet_Size(keys) > before;
}

// Everything that one handle keeps alive. It lies in zeroed memory that Python allocated, so it has no constructor or
// destructor.
struct Holdings {
  Kept* lasting;      // until the handle is freed; newest first
  Kept* replaced;     // until no call uses the handle
  Setting* settings;  // newest first
  PyObject* keys;     // a set with the kept_key() of each lasting one, or null
  PyObject* index;    // a dict that finds a setting by its setting_key(), or null

  // False if it was recorded before, so that nothing is kept twice.
  bool record(const Object& key) {
    if (!keys) keys = Object(PySet_New(nullptr)).release();
    return add_new_key(keys, key);
  }

  // Finds or makes the setting for this role and pointer. Most handles have one at most, so the newest is checked
  // directly, and the dict is made only when there is a second.
  CWRAP_SHARED Setting& setting(const char* role, const void* target) {
    if (settings && settings->target == target && !strcmp(settings->role, role)) return *settings;
    if (settings) {
      if (!index) index = Object(PyDict_New()).release();
      if (PyObject* known = PyDict_GetItem(index, setting_key(role, target).get()))
        return *static_cast<Setting*>(PyLong_AsVoidPtr(known));
      Object newest = PyLong_FromVoidPtr(settings);
      check_status(PyDict_SetItem(index, setting_key(settings->role, settings->target).get(), newest.get()));
    }
    return *(settings = new Setting{settings, role, target});
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Setting* setting = settings; setting; setting = setting->next)
      for (const Kept* kept = setting->kept; kept; kept = kept->next) visit(*kept);
    for (const Kept* first : {replaced, lasting})
      for (const Kept* kept = first; kept; kept = kept->next) visit(*kept);
  }

  // Removes everything, and returns it as one chain.
  Kept* take_all() {
    Kept* all = lasting;
    prepend(replaced, all);
    lasting = replaced = nullptr;
    while (Setting* setting = settings) {
      settings = setting->next;
      prepend(setting->kept, all);
      delete setting;
    }
    Py_CLEAR(keys);
    Py_CLEAR(index);
    return all;
  }

 private:
  static Object setting_key(const char* role, const void* target) {
    const size_t length = strlen(role);
    Object key = PyBytes_FromStringAndSize(nullptr, sizeof target + length);
    char* bytes = static_cast<char*>(memcpy(PyBytes_AsString(key.get()), &target, sizeof target));
    memcpy(bytes + sizeof target, role, length);
    return key;
  }
};

}  // namespace cwrap
