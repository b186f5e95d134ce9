"""ROIs pooled over the viewings of an image: functions of the fixations, and of the image."""
