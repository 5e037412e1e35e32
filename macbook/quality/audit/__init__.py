"""An expert's checks: drawing them, learning from them, and measuring the labels against them."""
