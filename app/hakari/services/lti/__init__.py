"""LTI 1.3: being a tool inside an LMS, which the specifications call a platform."""
