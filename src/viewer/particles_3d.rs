//! Draws the particles with depth, among the meshes of an app's own 3D scene.

use std::collections::HashMap;

use bevy::core_pipeline::core_3d::{CORE_3D_DEPTH_FORMAT, main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::schedule::{Core3d, Core3dSystems};
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::view::{ExtractedView, ViewDepthTexture, ViewTarget};
use bevy::render::{Extract, ExtractSchedule, RenderApp};
use wgpu::util::DeviceExt;

use super::SimulationSystems;
use super::canvas::{self, Canvas, Shown};
use crate::gpu::shaders::picture::{IMPOSTORS, Impostor};
use crate::gpu::{Shared, Source};
use crate::picture::Impostors;

/// Lets [`Particles3d`] be drawn. Add it after Bevy's `DefaultPlugins` and a [`SimulationPlugin`](super::SimulationPlugin).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Particles3dPlugin {}

/// All the simulation's particles and bonds, as its scene's `view` colours them, for every `Camera3d` to see.
///
/// The entity's [`Transform`] takes the simulation's coordinates to the world's. The particles are lit from the camera,
/// and neither cast nor receive shadows.
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Transform, Visibility)]
pub struct Particles3d;

impl Plugin for Particles3dPlugin {
    fn build(&self, app: &mut App) {
        let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
        let in_main_pass =
            draw.after(main_opaque_pass_3d).before(main_transparent_pass_3d).in_set(Core3dSystems::MainPass);
        render_app.init_resource::<Extracted>().add_systems(ExtractSchedule, extract).add_systems(Core3d, in_main_pass);
        canvas::add_once(app);
        app.add_systems(Update, ask_for_impostors.in_set(SimulationSystems::Edit));
    }
}

fn ask_for_impostors(mut canvas: ResMut<Canvas>, entities: Query<(), With<Particles3d>>) {
    canvas.lists_impostors = !entities.is_empty();
}

#[derive(Resource, Default)]
struct Extracted {
    impostors: Option<Impostors>,
    /// From the simulation's coordinates to the world's, for each entity.
    placements: Vec<Mat4>,
}

type Placed<'w, 's> = Query<'w, 's, (&'static GlobalTransform, &'static InheritedVisibility), With<Particles3d>>;

fn extract(mut extracted: ResMut<Extracted>, shown: Extract<Res<Shown>>, entities: Extract<Placed>) {
    let visible = entities.iter().filter(|(_, visibility)| visibility.get());
    *extracted =
        Extracted { impostors: shown.impostors.clone(), placements: visible.map(|(own, _)| own.to_matrix()).collect() };
}

fn draw(
    view: ViewQuery<(&ExtractedCamera, &ExtractedView, &ViewTarget, &ViewDepthTexture)>,
    extracted: Res<Extracted>,
    mut context: RenderContext,
    mut pipelines: Local<HashMap<(wgpu::TextureFormat, u32), wgpu::RenderPipeline>>,
) {
    let Some(impostors) = extracted.impostors.as_ref().filter(|_| !extracted.placements.is_empty()) else { return };
    let ((camera, view, target, depth), device) = (view.into_inner(), context.render_device().wgpu_device().clone());
    let key = (target.main_texture_format(), depth.texture.sample_count());
    let pipeline = pipelines.entry(key).or_insert_with(|| pipeline(&device, key));
    let mut pass = context.command_encoder().begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("particles"),
        color_attachments: &[Some(target.get_color_attachment())],
        depth_stencil_attachment: Some(depth.get_attachment(wgpu::StoreOp::Store)),
        ..default()
    });
    if let Some(viewport) = &camera.viewport {
        let (corner, size) = (viewport.physical_position.as_vec2(), viewport.physical_size.as_vec2());
        pass.set_viewport(corner.x, corner.y, size.x, size.y, viewport.depth.start, viewport.depth.end);
    }
    pass.set_pipeline(pipeline);
    pass.set_vertex_buffer(0, impostors.buffer.slice(..));
    for placement in &extracted.placements {
        let contents = view_uniform(view, *placement * Mat4::from_translation(impostors.origin.as_vec3()));
        let (label, usage) = (Some("particles' view"), wgpu::BufferUsages::UNIFORM);
        let uniform = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label,
            contents: bytemuck::cast_slice(&contents),
            usage,
        });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: uniform.as_entire_binding() }];
        let layout = &pipeline.get_bind_group_layout(0);
        pass.set_bind_group(0, &device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries }), &[]);
        pass.draw(0..4, 0..impostors.count);
    }
}

/// The `View` of `impostors.wgsl`, for shapes that `to_world` places.
fn view_uniform(view: &ExtractedView, to_world: Mat4) -> [Vec4; 6] {
    let camera = view.world_from_view.to_matrix();
    let to_clip = view.clip_from_world.unwrap_or_else(|| view.clip_from_view * camera.inverse()) * to_world;
    let from_camera = to_world.inverse() * camera;
    let has_perspective = view.clip_from_view.w_axis.w == 0.0;
    let eye = from_camera * if has_perspective { Vec4::W } else { Vec4::Z };
    let to_lamp = (from_camera * Vec4::new(-0.4, 0.62, 0.72, 0.0)).normalize();
    [to_clip.x_axis, to_clip.y_axis, to_clip.z_axis, to_clip.w_axis, eye, to_lamp]
}

fn pipeline(device: &wgpu::Device, (format, samples): (wgpu::TextureFormat, u32)) -> wgpu::RenderPipeline {
    let (label, source) =
        (Some("particles"), wgpu::ShaderSource::Wgsl(Source::default().import(&IMPOSTORS).text().into()));
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
    let instances = wgpu::VertexBufferLayout {
        array_stride: Impostor::stride(false) as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Unorm8x4, 2 => Float32x3, 3 => Uint32, 4 => Float32x4],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: default(), buffers: &[instances] },
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: CORE_3D_DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            // Bevy's depth is 1 at the near plane.
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: default(),
            bias: default(),
        }),
        multisample: wgpu::MultisampleState { count: samples, ..default() },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
