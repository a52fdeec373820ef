"""The BentoML services: a gateway, and the stages of the pipeline that it depends on."""
