"""The passes for arrays inside structs: `fields`, a type with parts, and `as`.

All three rest on one idea. Whatever stands inside the struct is an ordinary argument, which the other passes read,
check and allocate. Only just before the call is the struct put together. For `const Vector* v`, whose type is
`struct: [int n, "const double x[n]"]`:

    parts.find(0, form_Vector, /* first slot */ 1);             // parts.py
    auto view_v_x = call.array<const double, 1>(2);             // the passes for any array
    int arg_v_n = call.dimension<int>(view_v_x, 0, "v.n");
    Vector arg_v{};                                             // structs.py
    CWRAP_SET_NUMBER(arg_v.n, "v.n", arg_v_n);                  // members.py
    CWRAP_SET_ITEMS(arg_v.x, "v.x", arg_v_x, view_v_x.size);

expanding.py makes arguments of a type's parts, and strides.py checks their `strides`. descriptors.py serves `as`, and
assembly.py places all these statements.
"""
