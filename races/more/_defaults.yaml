# Four tasks can never decide a comparison. These join them in a run that goes on until it is decided.
hidden: ../_hidden/more
judges: []
