defaults: [lades, _self_]

phase: true
