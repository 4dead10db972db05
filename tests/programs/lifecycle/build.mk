$(T)/lifecycle/repeat: $(T)/hosts/twin_a.so
$(T)/lifecycle/repeat: private EXTRA = -Wl,-rpath,'$$ORIGIN/../hosts'
$(T)/lifecycle/endings: private EXTRA = -Wno-infinite-recursion
