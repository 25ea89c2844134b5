"""From the histories of real projects to a calibrated int8 model. Nothing on the hook's path imports it."""
