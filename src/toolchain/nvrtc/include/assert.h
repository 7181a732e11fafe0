// NVRTC has `assert` built in, and obeys NDEBUG.
