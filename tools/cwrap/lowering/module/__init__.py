"""The passes that concern the module as a whole: they rewrite its declarations, or write what it has only once.

For `types: {Mode: {enum: [FAST, EXACT]}}`, classes.py adds a variable to the module, a class to its stub, and this
statement to the function that runs at import:

    cwrap::add_enum<Mode>(module, class_Mode, "Mode", nullptr, /* flags */ false, {{"FAST", FAST}, {"EXACT", EXACT}});
"""
