# Ten seconds of boxes that a script keeps throwing about: physics, scripting and 3D drawing.
extends Spatial

var boxes = []

func add_box(body, size, at):
	var collider = CollisionShape.new()
	collider.shape = BoxShape.new()
	collider.shape.extents = size / 2
	var look = MeshInstance.new()
	look.mesh = CubeMesh.new()
	look.mesh.size = size
	body.add_child(collider)
	body.add_child(look)
	body.translation = at
	add_child(body)
	return body

func _ready():
	var camera = Camera.new()
	camera.translation = Vector3(0, 6, 18)
	add_child(camera)
	add_child(DirectionalLight.new())
	add_box(StaticBody.new(), Vector3(60, 1, 60), Vector3.DOWN)
	for i in range(200):
		boxes.append(add_box(RigidBody.new(), Vector3.ONE, Vector3(i % 10 - 5, i / 10, randf()) * 1.2))
	get_tree().create_timer(10).connect("timeout", get_tree(), "quit")

func _physics_process(_delta):
	for box in boxes:
		if randf() < 0.01:
			box.apply_central_impulse(Vector3.UP * 8 - box.translation / 2)
