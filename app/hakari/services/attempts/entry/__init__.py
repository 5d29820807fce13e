"""The ways into a test. Each turns a request into an Admission, for starting.start()."""
