# Debug information would give the function its name in C, not the symbol's.
$(T)/page/markup_names: EXTRA = -g0
